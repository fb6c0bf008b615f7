package example.jobs;

import example.jobs.JobCommand.TimeOutJob;
import java.time.Clock;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.function.Consumer;
import javax.sql.DataSource;
import net.javacrumbs.shedlock.core.DefaultLockingTaskExecutor;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockingTaskExecutor;
import net.javacrumbs.shedlock.provider.jdbc.JdbcLockProvider;

/** Times out the jobs that have not moved for too long. ShedLock keeps it to one node at a time. */
final class StuckJobSweeper {
  private static final Duration LOCK_AT_MOST_FOR = Duration.ofMinutes(1);
  private static final String STUCK =
      "SELECT job_id FROM job_state WHERE status = 'IN_PROGRESS' AND updated_at < ? ORDER BY 1";

  private final Database database;
  private final LockingTaskExecutor shedLock;
  private final Clock clock;
  private final Duration stuckAfter;

  StuckJobSweeper(DataSource pool, Clock clock, Duration stuckAfter) {
    database = new Database(pool);
    shedLock = new DefaultLockingTaskExecutor(new JdbcLockProvider(pool));
    this.clock = clock;
    this.stuckAfter = stuckAfter;
  }

  void sweep(Consumer<TimeOutJob> commands) {
    Runnable work =
        () ->
            database.run(STUCK, OffsetDateTime.now(clock).minus(stuckAfter)).stream()
                .map(TimeOutJob::new)
                .forEach(commands);
    if (Flaw.NO_LOCK.isOn()) {
      work.run();
    } else {
      var lock = new LockConfiguration(clock.instant(), "sweep", LOCK_AT_MOST_FOR, Duration.ZERO);
      shedLock.executeWithLock(work, lock);
    }
  }
}
