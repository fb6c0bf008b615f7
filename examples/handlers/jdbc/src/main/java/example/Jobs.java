package example;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import javax.sql.DataSource;

/** The application's handlers, which know nothing of twinrun. */
final class Jobs {
  private static final String LOAD =
      "SELECT completed FROM job WHERE id = ?"
          + (System.getenv("LOSE_UPDATES") == null ? " FOR UPDATE" : "");

  private final DataSource pool;

  Jobs(DataSource pool) {
    this.pool = pool;
  }

  void onJobCreated(String job, int total) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      update(connection, "INSERT INTO job VALUES (?, ?, 0) ON CONFLICT DO NOTHING", job, total);
    }
  }

  /** The pool rolls back what an exception leaves uncommitted. */
  void onItemCompleted(String job, String item) throws SQLException {
    try (Connection connection = pool.getConnection();
        PreparedStatement load = connection.prepareStatement(LOAD)) {
      connection.setAutoCommit(false);
      load.setString(1, job);
      var row = load.executeQuery();
      row.next();
      int added =
          update(
              connection, "INSERT INTO job_item VALUES (?, ?) ON CONFLICT DO NOTHING", job, item);
      update(connection, "UPDATE job SET completed = ? WHERE id = ?", row.getInt(1) + added, job);
      connection.commit();
    }
  }

  private static int update(Connection connection, String sql, Object... values)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int index = 0; index < values.length; index++) {
        statement.setObject(index + 1, values[index]);
      }
      return statement.executeUpdate();
    }
  }
}
