"""Sums up a rollout for a person: its estimate, timeline, stages and incident report."""
