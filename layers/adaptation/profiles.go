package adaptation

import (
	"context"
	"path/filepath"
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/profile"
)

const (
	profilesFile = "profiles.json"
	// What is learned while running is saved this often, and as the host stops.
	saveProfilesEvery = time.Minute
)

type storedProfiles struct {
	versioned
	Profiles profile.Book `json:"profiles"`
}

// LoadProfiles returns what has been learned in a project's state folder.
func LoadProfiles(dir string) (profile.Book, error) {
	stored, err := load[storedProfiles](filepath.Join(dir, profilesFile), "delete it to learn the algorithms' profiles anew")
	return stored.Profiles, err
}

// SaveProfiles is for the holder of the state folder's claim.
func SaveProfiles(dir string, learned profile.Book) error {
	return save(filepath.Join(dir, profilesFile), storedProfiles{versioned{storedVersion}, learned})
}

// lesson is knowledge from outside on its way to the engine.
type lesson struct {
	book  profile.Book
	reply chan<- reply
}

func (l *Loop) recallProfiles(learned profile.Book) {
	l.savedProfiles = learnedFile{
		every: saveProfilesEvery, writeFault: writeFault{log: l.config.Log, meaning: "profiles cannot be saved"},
		write: func() error { return SaveProfiles(l.config.StateDir, l.engine.Profiles().Learned()) },
	}
	l.engine.Profiles().Teach(learned)
	l.showProfiles()
}

// Profile returns what is known of a node's algorithms.
func (l *Loop) Profile(subject string) *profile.Profile {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.profiles[subject].With(nil, 0)
}

// Teach returns once the profiles hold the lessons, and are saved.
func (l *Loop) Teach(ctx context.Context, lessons profile.Book) error {
	replies := make(chan reply, 1)
	l.post(func(in *inbox) { in.lessons = append(in.lessons, lesson{lessons, replies}) })
	_, err := l.await(ctx, replies)
	return err
}

func join(lessons []lesson) (all profile.Book) {
	for _, one := range lessons {
		if all == nil {
			all = profile.Book{}
		}
		for subject, p := range one.book {
			all[subject] = all[subject].With(p, profile.MaxPoints)
		}
	}
	return all
}

// keepProfiles shows what a step has learned, saves it if that is due, and answers the lessons.
func (l *Loop) keepProfiles(out engine.Output, lessons []lesson) {
	learned := out.Learned || len(lessons) > 0
	if learned {
		l.showProfiles()
	}
	if l.keep(&l.savedProfiles, learned); len(lessons) > 0 {
		l.saveNow(&l.savedProfiles)
	}
	for _, one := range lessons {
		one.reply <- reply{err: l.savedProfiles.err}
	}
}

func (l *Loop) showProfiles() {
	profiles := l.engine.Profiles().Book()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.profiles = profiles
}
