"""The process in which a student's code runs.

A worker takes requests and sends back what happened, as JSON. It holds no checks and gives no
verdict.
"""
