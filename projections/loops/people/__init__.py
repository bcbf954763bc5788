"""Waivers and approvals, which people sign."""
