import java.io.BufferedReader;
import java.io.InputStreamReader;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;

/**
 * Runs a Flink job for each line of its input, and answers "done". A line holds statements with tabs between them, and
 * the last is the job's INSERT. The arguments are Flink's settings, as NAME=VALUE.
 */
public class FlinkJobs {
  public static void main(String[] arguments) throws Exception {
    var settings = new Configuration();
    for (String argument : arguments) {
      String[] parts = argument.split("=", 2);
      settings.setString(parts[0], parts[1]);
    }
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      var tables = TableEnvironment.create(settings);
      for (String statement : line.split("\t")) {
        tables.executeSql(statement).await();
      }
      System.out.println("done");
    }
  }
}
