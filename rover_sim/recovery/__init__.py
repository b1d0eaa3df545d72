"""The nominal plan, contingency procedures, recovery windows, and sets of scenarios that have them."""
