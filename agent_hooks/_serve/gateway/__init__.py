"""A loopback proxy that puts failed model calls to the hooks, for agents with no hook of their own on them."""
