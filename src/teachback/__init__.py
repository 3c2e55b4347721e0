"""Translation systems for languages with little data, by the recipe of Hendy et al. 2021."""
