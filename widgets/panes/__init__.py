"""Each pane draws one part of the model."""
