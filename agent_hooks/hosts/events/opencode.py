"""The events of opencode, which our shim sends."""

from agent_hooks.hosts.events.shims import decode, encode

__all__ = ["decode", "encode"]
