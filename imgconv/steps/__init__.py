"""Steps as frozen values. Each says what it makes of a layout, and builds the stage that computes it."""
