package twinrun.zeebe.engine;

import io.camunda.zeebe.db.ColumnFamily;
import io.camunda.zeebe.db.DbKey;
import io.camunda.zeebe.db.DbValue;
import io.camunda.zeebe.db.TransactionContext;
import io.camunda.zeebe.db.TransactionOperation;
import io.camunda.zeebe.db.ZeebeDb;
import io.camunda.zeebe.db.ZeebeDbTransaction;
import io.camunda.zeebe.protocol.ZbColumnFamilies;
import java.lang.reflect.Method;
import twinrun.zeebe.state.Store;

/** A store as the database that Zeebe's engine expects. */
final class Database implements TransactionContext {
  private final Store store;

  Database(Store store) {
    this.store = store;
  }

  ZeebeDb<?> asZeebeDb() {
    return Proxies.of(ZeebeDb.class, this::call);
  }

  private Object call(Method method, Object[] arguments) {
    return switch (method.getName()) {
      // Checkers run only between batches, so they can share the one transaction.
      case "createContext" -> this;
      case "createColumnFamily" ->
          open((ZbColumnFamilies) arguments[0], (DbKey) arguments[2], (DbValue) arguments[3]);
      case "isEmpty" ->
          store.table(Wiring.number((ZbColumnFamilies) arguments[0])).seek(new byte[0], true)
              == null;
      default -> Wiring.databaseCall(method);
    };
  }

  private Object open(ZbColumnFamilies name, DbKey key, DbValue value) {
    var table = store.open(Wiring.number(name), Layouts.of(name, key, value));
    return Proxies.of(ColumnFamily.class, new Family(name, table, key, value));
  }

  @Override
  public void runInTransaction(TransactionOperation operation) {
    try {
      operation.run();
    } catch (RuntimeException error) {
      throw error;
    } catch (Exception error) {
      throw new IllegalStateException(error);
    }
  }

  @Override
  public ZeebeDbTransaction getCurrentTransaction() {
    throw new AssertionError("only the adapter commits and rolls back");
  }
}
