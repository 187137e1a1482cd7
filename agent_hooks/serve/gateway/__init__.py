"""A loopback proxy that asks the hooks about failed model calls, for agents that have no hook for those."""
