"""Using old data beside new: mixing the rows, or stacking the predictors. Knows neither market."""
