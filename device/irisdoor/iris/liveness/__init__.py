"""Is this a living eye? Glints that follow the lights, a pupil that reacts, and no paper."""
