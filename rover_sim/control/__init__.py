"""The controller interface, finding a controller by name, and flying it."""
