"""The one step that every mission runs, alone or in a batch."""

from rover_sim.core.compiled import kernel, small
from rover_sim.core.layout import Array, clear_record, copy_record
from rover_sim.mars.clock import BEAT_H, BEAT_S, NEVER, SOL_BEATS, STEP_BEATS
from rover_sim.mars.relay import find_next_pass
from rover_sim.mars.weather import Weather, fill_period
from rover_sim.mission.activities import perform
from rover_sim.mission.command import Activity, Order
from rover_sim.mission.faults import update_faults
from rover_sim.mission.limits import check_limits, owes_critical_data
from rover_sim.mission.navigation import set_route
from rover_sim.mission.reward import LOSS_COST
from rover_sim.mission.rules import Refusal, refusal_of, target_of
from rover_sim.mission.safing import SURVIVAL_PROCEDURES, survival_action
from rover_sim.mission.sensing import sense
from rover_sim.mission.state import AFTERMATH_SOLS, Cause, Happening, Plan, Stage, State, actual_rover, note
from rover_sim.rover.power import Load, array_w, balance, generator_w
from rover_sim.rover.spec import BATTERY, Rover
from rover_sim.rover.storage import Queue, deliver, put
from rover_sim.rover.thermal import Heating, exchange_heat
from rover_sim.terrain.tile import hides_sun


@kernel
def step(state: State, stage: Stage, orders: Array, choice: int) -> bool:
    """Carry out `orders[choice]`. Returns False if it paused for a contact: resolve that, and call again."""
    if not _advance(state, stage, orders[choice]):
        return False
    if state.cause != Cause.IN_PROGRESS:
        if state.cause == Cause.COMPLETED and not _can_be_kept_alive(state, stage, orders):
            state.cause = Cause.DOOMED
        survived = state.cause == Cause.COMPLETED
        state.recovered = (
            survived and not owes_critical_data(state) and state.store.critical_arrival <= stage.plan.deadline
        )
        state.terms.recovered, state.terms.lost = state.recovered, not survived
        state.cost += LOSS_COST * state.terms.lost
        note(state, Happening.ENDED)
    return True


@kernel
def _can_be_kept_alive(state: State, stage: Stage, orders: Array) -> bool:
    spare = stage.work.spare
    for procedure in range(SURVIVAL_PROCEDURES):
        copy_record(spare, state)
        spare.cause, spare.end = Cause.IN_PROGRESS, state.end + AFTERMATH_SOLS * SOL_BEATS
        spare.step_beats = STEP_BEATS
        while spare.cause == Cause.IN_PROGRESS:
            _advance(spare, stage, orders[survival_action(spare.seen, stage.rated, procedure)])
        if spare.cause == Cause.COMPLETED:
            return True
    return False


@kernel
def _advance(state: State, stage: Stage, order: Order) -> bool:
    plan = stage.plan
    if not state.chassis.bump.pending:
        _accept(state, stage, order)
    while state.now < state.step_end and state.cause == Cause.IN_PROGRESS:
        tick = current_tick(state, plan, stage.timeline)
        weather, tick_end = stage.timeline[tick], min(tick + 1 << plan.tick_shift, state.step_end)
        if not state.finished:
            perform(state, stage, order, weather, tick_end)
            if state.chassis.bump.pending:
                return False
        beats = tick_end - state.now
        _spend(state, plan, actual_rover(state, stage.rated), stage.cells, weather, beats * BEAT_S)
        state.now = tick_end
        catch_up(state, plan, stage.rated)
        check_limits(state, plan, stage.rated, beats)
    if state.now == state.end and state.cause == Cause.IN_PROGRESS:
        state.cause = Cause.COMPLETED
    state.cost = state.terms.survival_limit
    if state.view_stale and state.chassis.strikes > state.step_start_strikes:
        state.cost += state.chassis.strikes - state.step_start_strikes
        note(state, Happening.STRUCK_ROCK)
    sense(state, plan, stage.rated, stage.cells, stage.timeline[current_tick(state, plan, stage.timeline)])
    return True


@small
def current_tick(state: State, plan: Plan, timeline: Array) -> int:
    """The timeline's row for now, filled if it was not."""
    tick = state.now >> plan.tick_shift
    while tick >= plan.frontier.ticks:
        fill_period(plan.climate, plan.frontier, timeline)
    return tick


@small
def _accept(state: State, stage: Stage, order: Order) -> None:
    seen, chassis = state.seen, state.chassis
    clear_record(state.terms)
    state.happenings, state.finished = 0, False
    state.step_end = min(state.now + min(order.beats or state.step_beats, STEP_BEATS), state.end)
    state.step_start_wheel_m, state.step_start_odometer_m = chassis.wheel_m, chassis.odometer_m
    state.step_start_strikes = chassis.strikes
    seen.moved_m = seen.struck_rock = seen.progress = 0.0

    refusal = refusal_of(seen, stage.rated, order)
    seen.refusal = refusal
    seen.refused = state.terms.refused = refusal != Refusal.NONE
    activity = order.activity
    if refusal != Refusal.NONE:
        activity = Activity.IDLE.value
        state.tally.refusals += 1
        note(state, Happening.REFUSED)
    if activity != state.activity:
        state.activity, state.timer_s = activity, 0.0
    if (
        activity in (Activity.OBSERVE.value, Activity.DRIVE_TO_TARGET.value)
        and target_of(seen, order) != state.target
    ):
        if state.target >= 0:
            seen.targets[state.target].passed_over += 1
        state.target, state.task_progress, state.view_stale = target_of(seen, order), 0.0, True
    if activity == Activity.PARK_SUNWARD and state.parked:
        state.finished = True
    elif activity == Activity.PARK_SUNWARD or Activity.FOLLOW_ROUTE <= activity <= Activity.DRIVE_TO:
        set_route(state, stage, order, stage.timeline[current_tick(state, stage.plan, stage.timeline)])


@small
def _spend(state: State, plan: Plan, rover: Rover, cells: Array, weather: Weather, tick_s: float) -> None:
    """Add the standing loads to what the activity used, then settle heat and power."""
    chassis, activity = state.chassis, state.activity
    loads, demand_j = rover.loads, state.power.demand_j
    awake_s, heating = tick_s, Heating.THERMOSTATS
    if activity == Activity.DEEP_SLEEP:
        awake_s, heating = 0.0, Heating.OFF
        demand_j[Load.AVIONICS] += loads.deep_sleep_w * tick_s
    else:
        if activity == Activity.HEAT:
            awake_s, heating = 0.0, Heating.HEAT
        elif activity == Activity.WARM_UP:
            awake_s, heating = 0.0, Heating.WARM_UP
        elif activity == Activity.SLEEP:
            awake_s = 0.0
        elif activity == Activity.PARK_SUNWARD and state.parked:
            awake_s = min(state.busy_s, tick_s)
        demand_j[Load.AVIONICS] += loads.awake_w * awake_s + loads.sleep_w * (tick_s - awake_s)
        demand_j[Load.PAYLOAD] += loads.payload_standby_w * tick_s * state.payload_on
        demand_j[Load.STRAY] += loads.stray_w * tick_s
        if rover.storage.backlog_mbit_per_h > 0:
            backlog_mbit = rover.storage.backlog_mbit_per_h * tick_s / 3600
            put(state.store, rover.storage.capacity_mbit, Queue.BACKLOG.value, backlog_mbit, 0.0)
    state.busy_s = 0.0
    state.seen.awake_today_h += awake_s * (1 / 3600)

    dissipated_j = demand_j[Load.AVIONICS] + demand_j[Load.RADIO] + demand_j[Load.STRAY]
    demand_j[Load.HEATERS] += exchange_heat(state.nodes_c, rover, weather, heating, dissipated_j, tick_s)
    solar_w = 0.0
    if weather.sun_up > 0 and rover.array.area_m2 > 0:
        sun = (weather.sun_east, weather.sun_north, weather.sun_up)
        eye_m = chassis.height_m + rover.body.deck_height_m
        shaded = hides_sun(plan.tile, cells, chassis.east_m, chassis.north_m, eye_m, sun)
        solar_w = array_w(rover, weather, chassis.grade_east, chassis.grade_north, chassis.deck_up, shaded)
    steady_w = generator_w(rover, state.now * BEAT_H)
    met = balance(state.power, rover.battery, state.nodes_c[BATTERY], solar_w, steady_w, tick_s)
    if not met and state.cause == Cause.IN_PROGRESS:
        state.cause = Cause.BATTERY_EXHAUSTED


@kernel
def catch_up(state: State, plan: Plan, rated: Rover) -> None:
    """Let the things that were due by now happen."""
    now, store = state.now, state.store
    if now >= state.faults.next_change:
        update_faults(state.faults, plan.schedule, now, rated, state.rover, store, state.seen)
        note(state, Happening.FAULTS_CHANGED)
    if now >= state.next_pass_end:
        state.next_pass_end = NEVER
        for index in range(rated.radio.relay_count):
            overhead = state.passes[index]
            if now >= overhead.end:
                find_next_pass(
                    overhead, rated.radio.relays[index], plan.orbit_phases[index], plan.climate, now
                )
            state.next_pass_end = min(state.next_pass_end, overhead.end)
    if now >= store.next_arrival:
        before = store.delivered_value
        deliver(store, now)
        state.terms.science += store.delivered_value - before
    waiting = store.critical_made - store.critical_delivered
    if waiting and now >= store.critical_arrival and store.queued_mbit[Queue.CRITICAL] == 0:
        store.critical_delivered = store.critical_made
        state.terms.critical_data += waiting * (store.critical_arrival <= plan.deadline)
        note(state, Happening.CRITICAL_DELIVERED)
    today = (plan.start_beat_of_sol + now) // SOL_BEATS
    if today != state.today:
        state.today, state.seen.awake_today_h, state.seen.driven_today_h = today, 0.0, 0.0
