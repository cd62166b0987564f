"""Making a course and handing it out: stubs, `verify`, releases, workflows and Gradescope."""
