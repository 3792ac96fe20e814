#include "common/error.h"
#include "common/host-names.h"
#include "common/machine-file.h"
#include "random.h"

/* "ana@n1=4 n2" */
static char *
describe (const HelmMachines *machines)
{
  GString *text = g_string_new (NULL);

  for (char **address = machines->addresses; *address; address++)
    {
      gint64 slots;

      g_string_append_printf (text, "%s%s", text->len ? " " : "", *address);
      if (g_variant_lookup (machines->slots, helm_address_get_host (*address), "x", &slots))
        g_string_append_printf (text, "=%d", (int) slots);
    }
  return g_string_free (text, FALSE);
}

static void
test_forms (void)
{
  static const struct
  {
    const char *text, *want;
  } cases[] = {
    { "n1 slots=4\nn2\nn3 max_slots=8\nn4 slots=2 max-slots=8\n", "n1=4 n2 n3=8 n4=2" },
    { "n1:4\nn2:1 ifhn=n2-ib\nn3: 2\n", "n1=4 n2=1 n3=2" },
    { "n1\nn2\nN1\nn1\n", "n1=3 n2" },
    { "n1 2 all.q@n1 UNDEFINED\nn2.lab 1 all.q@n2.lab 0,1:0,2\nn1 3 big.q@n1 <NULL>\n", "n1=5 n2.lab=1" },
    { "\uFEFF# lab\r\n\r\n  n1\tSLOTS = 4  # caf\xe9\r\nn2 cpu=0\r", "n1=4 n2=0" },
    { "n[1-2] slots=2 user=ana\nbo@n3:1\nn4,8", "ana@n1=2 ana@n2=2 bo@n3=1 n4=8" },
    { "n1, n2 n1 10.0.0.7 fe80::1", "n1 n2 10.0.0.7 fe80::1" },
    { "n1:2,n2:3 ana@n3", "n1=2 n2=3 ana@n3" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (HelmMachines) machines = helm_machines_parse (cases[i].text, -1, &error);
      g_autofree char *text = NULL;

      g_assert_no_error (error);
      text = describe (machines);
      g_assert_cmpstr (text, ==, cases[i].want);
    }
}

static void
test_refusals (void)
{
  static const struct
  {
    const char *text, *start;
  } cases[] = {
    { "# none\n", "No host" },
    { "n1\r\n\r\nn2 slots=four\r\n", "Line 3: “four” is not a number" },
    { "n1:x", "“x” is not a number" },
    { "n1 -4", "“-4” is not a number" },
    { "n1 4.0", "“4.0” is not a number" },
    { "n1:2 slots=2", "The slots are given twice" },
    { "n1 slot=4", "“slot=4” is not known" },
    { "n1 port=2222", "A port belongs" },
    { "slots=4\nn1", "Line 1: “slots=4” comes before" },
    { "ana@n1\nbo@n1", "Line 2: “ana@n1” and “bo@n1”" },
    { "n1;4", "“n1;4” is not a host name" },
    { "n1:1000000\nn1", "Line 2: n1 has more than" },
    { "n[1-10000]\nm1", "Line 2: The list names more than" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (helm_machines_parse (cases[i].text, -1, &error));
      g_assert_error (error, HELM_ERROR, HELM_ERROR_INVALID);
      if (!g_str_has_prefix (error->message, cases[i].start))
        g_test_fail_printf ("%s", error->message);
    }
}

static void
test_what_is_no_machine_file (void)
{
  g_autoptr (GError) endless = NULL;
  g_autoptr (GError) folder = NULL;
  g_autoptr (GError) wide = NULL;

  g_assert_null (helm_machines_load ("/dev/zero", &endless));
  g_assert_cmpstr (endless->message, ==, "/dev/zero: The list of hosts is larger than 4 MiB");
  g_assert_null (helm_machines_load ("/", &folder));
  g_assert_true (g_str_has_prefix (folder->message, "Cannot read /: "));
  g_assert_null (helm_machines_parse ("\xff\xfen\0", 4, &wide));
  g_assert_nonnull (strstr (wide->message, "UTF-8"));
}

/* The master expands the addresses once more, and must find the same hosts. */
static void
test_results_pass_the_master_unchanged (void)
{
  guint n_accepted = 0;

  for (int round = 0; round < 30000; round++)
    {
      g_autofree char *text = random_text ("aabb12[]-,@:= \n\r#", 10);
      g_autoptr (GError) error = NULL;
      g_autoptr (HelmMachines) machines = helm_machines_parse (text, -1, &error);
      g_autofree char *joined = machines ? g_strjoinv (" ", machines->addresses) : NULL;
      g_auto (GStrv) again = machines ? helm_expand_hosts (joined, NULL) : NULL;

      g_assert_true (!machines != !error);
      if (machines)
        g_assert_cmpstrv (again, machines->addresses);
      n_accepted += machines != NULL;
    }
  g_assert_cmpuint (n_accepted, >, 1000);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/machine-file/forms", test_forms);
  g_test_add_func ("/machine-file/refusals", test_refusals);
  g_test_add_func ("/machine-file/what-is-no-machine-file", test_what_is_no_machine_file);
  g_test_add_func ("/machine-file/results-pass-the-master-unchanged", test_results_pass_the_master_unchanged);
  return g_test_run ();
}
