package confine

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"example.com/toolports.git/core"
)

// A refusal is an error that still lacks its path.
type refusal struct {
	code core.Code
	why  string
}

func (r *refusal) Error() string { return r.why }

var (
	errEscape     = &refusal{core.ErrDenied, "leads outside the workspace through a link"}
	errStrictLink = &refusal{core.ErrDenied, "is or passes through a link, and this workspace refuses links"}
	errSpecial    = &refusal{core.ErrDenied, "is not a regular file"}
	errLoop       = &refusal{core.ErrInvalidInput, "passes through a loop of links"}
	errNotDir     = &refusal{core.ErrInvalidInput, "uses a file as a folder"}
	errLongName   = &refusal{core.ErrInvalidInput, "has a name that is too long for the file system"}
	errIsDir      = &refusal{core.ErrInvalidInput, "is a folder, not a file"}
	errChanged    = &refusal{core.ErrConflict, "was changed by another program during the call; try again"}
	errOvertaken  = &refusal{core.ErrConflict, "was replaced, but another program changed it in the same instant; read it before you go on"}
	errExists     = &refusal{core.ErrConflict, "already exists"}
	errNotEmpty   = &refusal{core.ErrConflict, "is a folder that is not empty; pass recursive to delete all of it"}
	errOwner      = &refusal{core.ErrDenied, "belongs to another user or group, and a rewrite could not keep that; ask the user to chown or chgrp it"}
	errMissing    = &refusal{core.ErrNotFound, "does not exist"}
)

func errTempTaken(name string) error {
	return &refusal{core.ErrConflict, "was not written, because something else in its folder has the name " + name + "; delete that"}
}

// Explain turns an error of the system into one for the model, which names rel
// and no other path.
func Explain(err error, rel string) error {
	if _, done := errors.AsType[*core.Error](err); done || err == nil {
		return err
	}
	r, ok := errors.AsType[*refusal](err)
	switch {
	case ok:
	case IsShortage(err):
		r = &refusal{core.ErrUnavailable, "could not be used, because the system is short of open files or memory (" + bare(err).Error() + "); try again with fewer calls at once"}
	case errors.Is(err, fs.ErrNotExist):
		r = errMissing
	case isAny(err, sysNotEmpty):
		r = errNotEmpty
	case errors.Is(err, fs.ErrExist):
		r = errExists
	case isAny(err, sysNotDir):
		r = errNotDir
	case isAny(err, sysLink): // a link appeared where a file was
		r = errChanged
	case isAny(err, sysNameTooLong):
		r = errLongName
	case errors.Is(err, fs.ErrPermission), isAny(err, sysReadOnly):
		r = &refusal{core.ErrDenied, "is refused by the system: " + bare(err).Error()}
	default:
		r = &refusal{core.CodeOf(err), "could not be used: " + bare(err).Error()}
	}
	return &core.Error{Code: r.code, Message: Quote(rel) + " " + r.why, Cause: err}
}

// IsShortage reports whether the process ran out of descriptors or memory. That
// says nothing about the file, so a caller must fail rather than pass over it.
func IsShortage(err error) bool { return err != nil && isAny(err, sysShortage) }

func isAny(err error, kinds []error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

// bare strips the host's paths from an error.
func bare(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return e.Err
	}
	return err
}

// Quote makes a path safe to repeat in a message, with invisible characters
// spelled out.
func Quote(name string) string { return strconv.Quote(core.Clip(name, 300)) }
