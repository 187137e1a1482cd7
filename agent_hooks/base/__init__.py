"""Utilities for the frame and the built-in hooks. This file imports nothing, since an idle hook loads it."""
