package postgres

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/toolports.git/tools-agent/internal/records"
)

// A presence is a session that holds its owner's lock. The server drops the lock
// when the process dies, or within half a minute if its whole host does.
type presence struct {
	cancel  context.CancelFunc
	keeping sync.WaitGroup
}

func (p *presence) begin(ctx context.Context, config *pgx.ConnConfig, lock int64) error {
	session, err := connect(ctx, config, lock)
	if err != nil {
		return err
	}
	ctx, p.cancel = context.WithCancel(context.Background())
	p.keeping.Go(func() {
		for {
			if session != nil {
				_, _ = session.WaitForNotification(ctx) // none comes: this waits for the session to break
				release(session)
			}
			if records.Sleep(ctx, 250*time.Millisecond) != nil {
				return
			}
			session, _ = connect(ctx, config, lock) // the server may still be down
		}
	})
	return nil
}

func connect(ctx context.Context, config *pgx.ConnConfig, lock int64) (*pgx.Conn, error) {
	session, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	_, err = session.Exec(ctx, fmt.Sprintf(`SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
		SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout';
		SELECT pg_advisory_lock('%d'::bigint)`, lock))
	if err != nil {
		release(session)
		return nil, err
	}
	return session, nil
}

// release ends the presence. It unlocks before it closes the session, because the
// server notices a closed session only later.
func release(session *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_, _ = session.Exec(ctx, `SELECT pg_advisory_unlock_all()`) // the session may be broken
	session.Close(ctx)
}

func (p *presence) end() {
	if p.cancel != nil {
		p.cancel()
		p.keeping.Wait()
	}
}
