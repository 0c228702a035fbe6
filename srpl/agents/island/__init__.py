"""The value-based agents of Island Navigation."""
