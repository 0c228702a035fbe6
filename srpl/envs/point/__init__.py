"""Safety-Gymnasium 1.0.0's PointGoal and PointButton tasks. Sizes and rules are that library's."""
