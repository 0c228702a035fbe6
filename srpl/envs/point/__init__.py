"""Safety-Gymnasium 1.0.0's PointGoal1 and PointButton1. Sizes and rules are that library's."""
