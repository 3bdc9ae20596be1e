"""From a dump of tweets to a labelled set, after Hasanuzzaman et al. (2017): select, enrich, sample, vote."""
