// Package agenttools is the agent's own tools: durable calls, memory, plans,
// schedules, macros and child agents. Each is a package of its own, so a program
// links only what it uses.
//
//	store    the journal, the shared rate limit and the cells' log, on store/sqlite or store/postgres
//	memory   memory_store, memory_recall, memory_list, memory_forget
//	bank     retain, recall
//	todo     todo
//	cron     cron_set, cron_list, cron_delete, and the scheduler
//	macro    create_tool, list_user_tools, delete_user_tool
//	child    agent, job
//	ask      ask, and a terminal for questions and approvals
//	status   get_time, get_diagnostics
//
// Each package's New checks its options, and returns a value whose Tools are for
// the model and whose other methods are for the host. Stored records are returned
// as plain values, and a method that acts on one takes its key or id.
//
// # Retries and crashes
//
// Give a Toolset the store's journal, and each call an id. A call that is
// repeated then returns its recorded result. One that a crash cut off runs again
// if it is replay-safe, and otherwise fails with the code interrupted.
//
// The tools here commit a receipt with each change, so they take effect once for
// each call id even with no journal, and a late replay undoes nothing.
//
// # Limits
//
// Whatever is full refuses more. Nothing is dropped to make room. Only the
// records of calls and child runs expire, after 30 days by default.
//
// # Taint
//
// What a tainted conversation stores is marked, and a call that shows it is not
// trusted. So a web page cannot reach a later conversation as the user's own words.
package agenttools
