"""From ranked candidates to a packet: reading, judging, packing and the text for a model."""
