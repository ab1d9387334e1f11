from .electronics import passed_through as passed_through
