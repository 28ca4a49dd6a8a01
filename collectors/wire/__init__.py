"""The few fields that we read of each Kubernetes kind, across all its API versions.

Raw bytes decode straight into these structs, which skips everything else without building it.
Each encodes back to a valid subset of its object, so they are the recording's allow-list too.
"""
