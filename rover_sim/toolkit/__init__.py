"""Public names for writing controllers that act on whole batches in compiled code."""

from rover_sim.console.overlay import Feedback, Gauge, Marker, Overlay, Region, Sketch, Trace
from rover_sim.control.controller import BatchController, act_any, controller_seeds, reset_any
from rover_sim.control.provenance import cautions, described
from rover_sim.core.atomic import check_free, check_new, new_file, new_folder
from rover_sim.core.chance import Stream, normal_from, random_bits
from rover_sim.core.compiled import entry, fixed_types, kernel
from rover_sim.core.documents import is_file, read_within, validate
from rover_sim.core.errors import suggest
from rover_sim.core.layout import Array, Record, clear_record, copy_record, records, view_as
from rover_sim.core.maths import clip
from rover_sim.core.references import Referable
from rover_sim.core.spec import Spec, Word, choice, number
from rover_sim.foresight.estimation import Estimate, Futures, estimate, imagine
from rover_sim.foresight.model import Model
from rover_sim.mars.clock import BEAT_H, SOL_BEATS, STEP_BEATS, beats_in
from rover_sim.mission.command import ACTIONS, TARGET_SLOTS, Action, Activity, Command
from rover_sim.mission.fleet import checked_actions
from rover_sim.mission.observation import Observation, Observations
from rover_sim.mission.readings import (
    FAULT_FLAGS,
    FLAT_BOUND,
    FLAT_FACTORS,
    FLAT_SIZE,
    FLAT_SLICES,
    INTERFACE_VERSION,
    MAP_SIDE,
    Readings,
    allows,
)
from rover_sim.mission.rules import STEP_H, too_cold
from rover_sim.mission.safing import NO_ACTION, remedy_action, rest_action
from rover_sim.mission.state import AFTERMATH_SOLS, Cause, Happening, Level, Stage, State, stage_of
from rover_sim.mission.step import step
from rover_sim.recovery.nominal import (
    WORK_FROM_H,
    WORK_UNTIL_H,
    is_work_time,
    nominal_action,
    science_action,
    within_budget,
)
from rover_sim.recovery.procedures import (
    RELAY_MARGIN_H,
    back_out_action,
    is_called_for,
    make_critical_action,
    owes_products,
    relay_latency_h,
    send_critical_action,
)
from rover_sim.rover.driving import steepest_drive_deg
from rover_sim.rover.instruments import Target, drawn_worth, product_value
from rover_sim.rover.spec import ELECTRONICS, Rover
from rover_sim.terrain.routes import MAX_WAYPOINTS
from rover_sim.terrain.tile import BLOCK_M, NO_GO, Unit

__all__ = [
    "ACTIONS",
    "AFTERMATH_SOLS",
    "BEAT_H",
    "BLOCK_M",
    "ELECTRONICS",
    "FAULT_FLAGS",
    "FLAT_BOUND",
    "FLAT_FACTORS",
    "FLAT_SIZE",
    "FLAT_SLICES",
    "INTERFACE_VERSION",
    "MAP_SIDE",
    "MAX_WAYPOINTS",
    "NO_ACTION",
    "NO_GO",
    "RELAY_MARGIN_H",
    "SOL_BEATS",
    "STEP_BEATS",
    "STEP_H",
    "TARGET_SLOTS",
    "WORK_FROM_H",
    "WORK_UNTIL_H",
    "Action",
    "Activity",
    "Array",
    "BatchController",
    "Cause",
    "Command",
    "Estimate",
    "Feedback",
    "Futures",
    "Gauge",
    "Happening",
    "Level",
    "Marker",
    "Model",
    "Observation",
    "Observations",
    "Overlay",
    "Readings",
    "Record",
    "Referable",
    "Region",
    "Rover",
    "Sketch",
    "Spec",
    "Stage",
    "State",
    "Stream",
    "Target",
    "Trace",
    "Unit",
    "Word",
    "act_any",
    "allows",
    "back_out_action",
    "beats_in",
    "cautions",
    "check_free",
    "check_new",
    "checked_actions",
    "choice",
    "clear_record",
    "clip",
    "controller_seeds",
    "copy_record",
    "described",
    "drawn_worth",
    "entry",
    "estimate",
    "fixed_types",
    "imagine",
    "is_called_for",
    "is_file",
    "is_work_time",
    "kernel",
    "make_critical_action",
    "new_file",
    "new_folder",
    "nominal_action",
    "normal_from",
    "number",
    "owes_products",
    "product_value",
    "random_bits",
    "read_within",
    "records",
    "relay_latency_h",
    "remedy_action",
    "reset_any",
    "rest_action",
    "science_action",
    "send_critical_action",
    "stage_of",
    "steepest_drive_deg",
    "step",
    "suggest",
    "too_cold",
    "validate",
    "view_as",
    "within_budget",
]
