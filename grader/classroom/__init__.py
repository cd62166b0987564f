"""Grades a whole class.

download -> roster -> one student's files -> a grading process -> results -> pages and gradebooks
"""
