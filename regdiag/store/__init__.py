"""A model's folder of saved reports: opening them, their order, and adding one."""
