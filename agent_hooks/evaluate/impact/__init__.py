"""Whether a hook was used and whether it helped, from live sessions with it on and off."""
