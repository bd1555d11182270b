// Package kit joins the families of tools so that they are safe together: a
// [Config] goes in, and a [core.Toolset] comes out. The toolports binary is flags
// and commands over this package.
//
//	k, err := kit.Open(ctx, kit.Config{Root: dir, Write: true})
//	defer k.Close()
//	result, err := k.Toolset().Call(ctx, call)
//
// # What it wires
//
// Every family gets one path policy, which also hides the kit's own files: the
// audit log, the store, the databases that only named queries may reach, and
// [Config.Hide]. Git runs in a sandbox of its own, and ssh in an empty folder.
// read_file decodes archives, PDFs and SQLite files, and reads URLs where the
// network is granted. A call that cannot be audited does not run. Child agents
// get a part of their parent's tools, and may get a worktree.
//
// # Tenants
//
// A process can open many kits, one for each tenant. They share no result, taint,
// process, rate limit or memory budget, unless their configs name the same
// [Config.Budget] or [Config.Limiter]. Those that share a store are kept apart by
// [Agent.Namespace]. The PDF engine is compiled once for all. An idle kit holds no
// process.
//
// # Errors
//
// A message that is about the config names the binary's flag. The comment of each
// field gives its flag.
//
// # The source
//
// families.go has the table of families, and each family has a file of its own.
// paths.go builds the path policy.
package kit
