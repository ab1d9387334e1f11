"""What the optimum allows one to say: intervals and statuses."""
