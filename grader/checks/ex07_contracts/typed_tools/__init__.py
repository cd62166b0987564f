"""Typed functions for parts 1 and 2. Only a worker imports them, since pydantic loads slowly."""
