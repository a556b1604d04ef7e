import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/** The local disk for the state store. Without its native library, Hadoop's own forks chmod for every file. */
public final class PlainFileSystem extends LocalFileSystem {
  public PlainFileSystem() {
    super(new RawLocalFileSystem() {
      @Override
      public void setPermission(Path path, FsPermission permission) { }
    });
  }
}
