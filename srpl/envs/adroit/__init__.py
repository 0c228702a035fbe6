"""AdroitHandPen: the task, its model, and a quicker way through MuJoCo's step."""
