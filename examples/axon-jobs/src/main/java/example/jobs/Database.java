package example.jobs;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.axonframework.common.jdbc.JdbcException;
import org.axonframework.messaging.core.unitofwork.transaction.Transaction;
import org.axonframework.messaging.core.unitofwork.transaction.TransactionManager;

/** Runs statements in the transaction of Axon's unit of work, or else each by itself. */
final class Database implements TransactionManager {
  private final DataSource pool;
  private final ThreadLocal<Connection> current = new ThreadLocal<>();

  private interface Work<T> {
    T run() throws SQLException;
  }

  Database(DataSource pool) {
    this.pool = pool;
  }

  @Override
  public Transaction startTransaction() {
    Connection connection = unchecked(pool::getConnection);
    current.set(connection);
    return new Transaction() {
      @Override
      public void commit() {
        end(true);
      }

      @Override
      public void rollback() {
        end(false);
      }

      /** The pool rolls back what is not committed. */
      private void end(boolean commits) {
        current.remove();
        unchecked(
            () -> {
              try (connection) {
                if (commits && !connection.getAutoCommit()) {
                  connection.commit();
                }
                return null;
              }
            });
      }
    };
  }

  /** Runs a statement, and gives the first column of its rows. */
  List<String> run(String sql, Object... values) {
    return unchecked(
        () -> {
          if (current.get() != null) {
            current.get().setAutoCommit(false);
            return run(current.get(), sql, values);
          }
          try (Connection connection = pool.getConnection()) {
            return run(connection, sql, values);
          }
        });
  }

  private static List<String> run(Connection connection, String sql, Object[] values)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int index = 0; index < values.length; index++) {
        statement.setObject(index + 1, values[index]);
      }
      List<String> column = new ArrayList<>();
      if (statement.execute()) {
        for (var rows = statement.getResultSet(); rows.next(); ) {
          column.add(rows.getString(1));
        }
      }
      return column;
    }
  }

  private static <T> T unchecked(Work<T> work) {
    try {
      return work.run();
    } catch (SQLException error) {
      throw new JdbcException(error.getMessage(), error);
    }
  }
}
