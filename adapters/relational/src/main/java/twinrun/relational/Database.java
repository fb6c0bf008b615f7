package twinrun.relational;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Optional;

/**
 * The engine's H2 database, in memory. A restart carries its rows to another process. We read what
 * is live from the tables, since the engines' own queries take a third of a case's time.
 */
public final class Database {
  /** Where the engine connects. */
  public static final String URL =
      "jdbc:h2:mem:engine;DB_CLOSE_DELAY=-1;QUERY_CACHE_SIZE=512;OPTIMIZE_REUSE_RESULTS=FALSE";

  /** The resolution of the clock that adapters declare. */
  public static final int TICK_MS = 1_000;

  /** The tables that describe the schema, which every process has filled by itself. */
  private static final List<String> OF_SCHEMA = List.of("_PROPERTY", "_SCHEMA_LOG");

  private final Connection connection;

  Database() throws SQLException {
    connection = DriverManager.getConnection(URL, "sa", "");
  }

  /** The live process instances, called ones included. */
  public List<Engine.Instance> instances() {
    return query(
            "SELECT ID_, ROOT_PROC_INST_ID_, PROC_DEF_ID_ FROM ACT_RU_EXECUTION WHERE ID_ ="
                + " PROC_INST_ID_")
        .stream()
        .map(row -> new Engine.Instance(row[0], row[1], row[2]))
        .toList();
  }

  /** The tasks that wait for a user, and those for a worker, which this query gives. */
  public List<Engine.Task> tasks(String ofWorkers) {
    List<Engine.Task> tasks = new ArrayList<>();
    // The execution says where the token is. A migrated task may keep the key of its old element.
    String ofUsers =
        """
        SELECT t.ID_, COALESCE(e.ACT_ID_, t.TASK_DEF_KEY_), t.EXECUTION_ID_, t.PROC_INST_ID_, t.PROC_DEF_ID_
        FROM ACT_RU_TASK t LEFT JOIN ACT_RU_EXECUTION e ON e.ID_ = t.EXECUTION_ID_
        """;
    for (String[] row : query(ofUsers)) {
      tasks.add(new Engine.Task(row[0], row[1], row[2], row[3], row[4], true));
    }
    for (String[] row : query(ofWorkers)) {
      tasks.add(new Engine.Task(row[0], row[1], row[2], row[3], row[4], false));
    }
    return tasks;
  }

  /** All that waits for the message with this name: the oldest first, and start events last. */
  List<Engine.Subscription> subscriptions(String message) {
    String sql =
        """
        SELECT s.ID_, s.EXECUTION_ID_, COALESCE(e.PROC_DEF_ID_, s.CONFIGURATION_)
        FROM ACT_RU_EVENT_SUBSCR s LEFT JOIN ACT_RU_EXECUTION e ON e.ID_ = s.EXECUTION_ID_
        WHERE s.EVENT_TYPE_ = 'message' AND s.EVENT_NAME_ = ? ORDER BY s.EXECUTION_ID_ IS NULL, s.ID_
        """;
    return query(sql, message).stream()
        .map(row -> new Engine.Subscription(row[0], row[1], row[2]))
        .toList();
  }

  /** The id of a version of a process, or of its newest if the version is 0. */
  Optional<String> definition(String process, int version) {
    String sql =
        "SELECT ID_ FROM ACT_RE_PROCDEF WHERE KEY_ = ? AND ? IN (0, VERSION_) ORDER BY VERSION_"
            + " DESC";
    return query(sql, process, version).stream().map(row -> row[0]).findFirst();
  }

  /** A job, and the time at which to execute it. */
  public record Job(String id, long atMs) {}

  /**
   * The job in this table that has been due the longest. No real clock stands still, and on one
   * that does, a cycle finds the slot that has just fired due again. So a job runs a millisecond
   * late, and what it schedules is still due within the same tick.
   */
  public Optional<Job> dueJob(String table, long nowMs) {
    String sql =
        "SELECT ID_, DATEDIFF(MILLISECOND, DATE '1970-01-01', COALESCE(DUEDATE_, DATE"
            + " '1970-01-01')) AS DUE FROM "
            + table
            + " WHERE DUEDATE_ IS NULL OR DUEDATE_ < ? ORDER BY DUE, ID_";
    return query(sql, new Date(nowMs + TICK_MS)).stream()
        .map(row -> new Job(row[0], Math.max(nowMs, Long.parseLong(row[1])) + 1))
        .findFirst();
  }

  /** Its rows, as statements that insert them. */
  List<String> rows() {
    return query("SCRIPT SIMPLE NOSETTINGS BLOCKSIZE 100000000").stream()
        .map(row -> row[0])
        .filter(it -> it.startsWith("INSERT INTO") && holdsData(it.split("\\(", 2)[0]))
        .toList();
  }

  /** Replaces its rows. Foreign keys hold at all other times, since a broken one shows a bug. */
  void replaceRows(List<String> rows) {
    try (Statement statement = connection.createStatement()) {
      statement.execute("SET REFERENTIAL_INTEGRITY FALSE");
      for (String[] table : query("SHOW TABLES")) {
        if (holdsData(table[0])) {
          statement.execute("DELETE FROM " + table[0]);
        }
      }
      for (String row : rows) {
        statement.execute(row);
      }
      statement.execute("SET REFERENTIAL_INTEGRITY TRUE");
    } catch (SQLException error) {
      throw new IllegalStateException(error);
    }
  }

  private static boolean holdsData(String table) {
    return OF_SCHEMA.stream().noneMatch(table::contains);
  }

  private List<String[]> query(String sql, Object... parameters) {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int index = 0; index < parameters.length; index++) {
        statement.setObject(index + 1, parameters[index]);
      }
      ResultSet result = statement.executeQuery();
      List<String[]> rows = new ArrayList<>();
      while (result.next()) {
        String[] row = new String[result.getMetaData().getColumnCount()];
        for (int index = 0; index < row.length; index++) {
          row[index] = result.getString(index + 1);
        }
        rows.add(row);
      }
      return rows;
    } catch (SQLException error) {
      throw new IllegalStateException(error);
    }
  }
}
