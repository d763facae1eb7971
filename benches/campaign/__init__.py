"""Kantor against the fastest peer on each problem."""
