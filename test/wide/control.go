package main

import "slices"

var scenes = []scene{
	withoutHost, overviews,
	{group: "questions", unit: "pipelines", usual: 50, furnish: serveFleet, requests: slices.Concat(readingCalls, readingCommands)},
	{group: "orders", unit: "pipelines", usual: 50, furnish: serveFleet, requests: slices.Concat(changingCalls, changingCommands)},
	draftCalls,
	decisionPile, letterPile, scriptPile, forecastPile, tracePile, stepPile, pointPile, secretPile, recordPile, inCluster,
}

// controlJobs is the jobs about commands, calls and hosts.
func controlJobs() []job {
	jobs := slices.Concat(
		lifeOfHost("hosts", windowStep, ""),
		lifeOfHost("hosts-with-families", familyStep, "500 running plugins take a core from those that start or stop;"),
	)
	for _, sc := range scenes {
		jobs = append(jobs, sc.jobs()...)
	}
	return jobs
}
