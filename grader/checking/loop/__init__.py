"""The one judge of an agent loop. Start at `loop.py`."""
