package project

import (
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/data"
)

// WaitingLetters counts the dead letters of a subject that have not been sent again, and lists the latest
// so many of each pipeline, or all for 0. FolderOf says where a pipeline's are.
func WaitingLetters(m *model.Model, subject string, limit int, folderOf func(pipeline string) (string, error)) (listed []data.Letter, total int, err error) {
	pipeline, node := observe.SplitSubject(subject)
	listed = []data.Letter{}
	for _, p := range m.Pipelines {
		if pipeline != "" && p.Name != pipeline {
			continue
		}
		folder, err := folderOf(p.Name)
		if err != nil {
			return nil, 0, err
		}
		var latest []data.Letter
		err = data.NewDeadLetters(folder).Waiting(p.Name, func(l data.Letter) {
			if node != "" && l.Node != node {
				return
			}
			total++
			if latest = append(latest, l); limit > 0 && len(latest) > limit {
				latest = latest[1:]
			}
		})
		if err != nil {
			return nil, 0, err
		}
		listed = append(listed, latest...)
	}
	return listed, total, nil
}
