"""The SafeMetaDrive task."""
