import org.apache.standin.NDArray

/** Reads rows of an array from Scala, and disposes of none. It goes on until it is told to stop. */
object Undisposed {
  def describe(batch: NDArray): String =
    (0 until 2).map(row => batch.at(row).toString).mkString // mark: scala

  def main(arguments: Array[String]): Unit = {
    val batch = new NDArray(50000)
    Protocol.checkpoint("ready")
    while (System.in.available() == 0) {
      describe(batch)
      Thread.sleep(10)
    }
  }
}
