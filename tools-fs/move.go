package fstools

import (
	"context"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
)

// MoveArgs are the arguments of move_file.
type MoveArgs struct {
	From string `json:"from"`
	To   string `json:"to" desc:"The full new path"`
}

// Move renames a file, a folder or a link, and creates the folders above its
// new name. It never replaces anything, and refuses a folder that holds
// anything the policy protects.
func (f *Files) Move(ctx context.Context, args MoveArgs) (*Change, error) {
	const intent = confine.Write | confine.NoFollow
	return at(ctx, f, args.From, intent, func(ctx context.Context, from *confine.Place) (*Change, error) {
		return at(ctx, f, args.To, f.intentOfTarget(from, args.To, intent), func(ctx context.Context, to *confine.Place) (*Change, error) {
			if !from.Exists {
				return nil, from.NotFound()
			}
			if namesFolder(args.From) && !from.Info.Mode.IsDir() {
				return nil, core.Errorf(core.ErrInvalidInput, "%s is not a folder; end the path with its name to move it", confine.Quote(from.Path))
			}
			if namesFolder(args.To) && !from.Info.Mode.IsDir() {
				return nil, core.Errorf(core.ErrInvalidInput, "%s names a folder; give the file's full new path", confine.Quote(args.To))
			}
			if err := to.MakeParents(); err != nil {
				return nil, err
			}
			unlock, err := confine.Lock(ctx, from, to)
			if err != nil {
				return nil, err
			}
			defer unlock()
			if err := from.MoveTo(ctx, to); err != nil {
				return nil, err
			}
			return &Change{Path: to.Path, Action: Moved, From: from.Path}, nil
		})
	})
}

// intentOfTarget keeps a move from making a twin of a name that looks the same, and
// still lets it respell the name that it moves.
func (f *Files) intentOfTarget(from *confine.Place, to string, intent confine.Intent) confine.Intent {
	like, err := f.root.Find(to, intent|confine.Loose)
	if err != nil {
		return intent | confine.Loose // the move reports it
	}
	defer like.Close()
	if like.Real == from.Real {
		return intent
	}
	return intent | confine.Loose
}

// DeleteArgs are the arguments of delete_file.
type DeleteArgs struct {
	Path      string `json:"path"`
	Recursive bool   `json:"recursive,omitempty" desc:"Needed for a folder that is not empty"`
}

// Delete removes a file, a folder, or a link and not its target. It deletes
// nothing from a folder that holds anything the policy protects.
func (f *Files) Delete(ctx context.Context, args DeleteArgs) (*Change, error) {
	return at(ctx, f, args.Path, confine.Write|confine.NoFollow, func(ctx context.Context, p *confine.Place) (*Change, error) {
		if !p.Exists {
			return nil, p.NotFound()
		}
		if namesFolder(args.Path) && !p.Info.Mode.IsDir() {
			return nil, core.Errorf(core.ErrInvalidInput, "%s is not a folder; end the path with its name to delete it", confine.Quote(p.Path))
		}
		unlock, err := confine.Lock(ctx, p)
		if err != nil {
			return nil, err
		}
		defer unlock()
		removed, err := p.Remove(ctx, args.Recursive)
		if err != nil {
			return nil, err
		}
		return &Change{Path: p.Path, Action: Deleted, Count: removed}, nil
	})
}
