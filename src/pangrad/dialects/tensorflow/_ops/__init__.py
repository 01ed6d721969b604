"""The ops, by topic. The public modules, such as `tf.math`, gather their names from here."""
