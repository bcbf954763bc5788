"""Generator/evaluator loops."""
