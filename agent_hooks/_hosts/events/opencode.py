"""The events of opencode, which our shim sends."""

from agent_hooks._hosts.events.shims import decode, encode

__all__ = ["decode", "encode"]
