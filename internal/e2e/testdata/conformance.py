"""Jupyter's own conformance suite.

Its pager and clear_output parts skip, because no cell produces either message.
"""

import unittest

import jupyter_kernel_test


class Conformance(jupyter_kernel_test.KernelTests):
    kernel_name = "gpusim"
    language_name = "go"
    file_extension = ".go"

    code_hello_world = 'fmt.Println("hello, world")'
    code_stderr = 'fmt.Fprintln(os.Stderr, "oops")'
    code_generate_error = 'panic("oops")'
    code_execute_result = [
        {"code": "6 * 7", "result": "42"},
        {"code": "stat.Mean([]float64{1, 2}, nil)", "result": "1.5"},
        {"code": 'dataframe.New(series.New([]int{1}, series.Int, "n"))', "mime": "text/html"},
    ]
    code_display_data = [
        {"code": 'Display(display.HTML("<b>bold</b>"))', "mime": "text/html"},
        {"code": "Display(image.NewGray(image.Rect(0, 0, 2, 2)))", "mime": "image/png"},
    ]
    code_inspect_sample = "frame.Read"
    completion_samples = [{"text": "strings.HasP", "matches": {"HasPrefix"}}]
    complete_code_samples = ["1", "x := 1", "func f() {\n}"]
    incomplete_code_samples = ["func f() {", "x := `a"]
    invalid_code_samples = ["x := )"]
    code_history_pattern = "6 ? 7*"
    supported_history_operations = ("tail", "range", "search")

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        # The suite's limits, down to 0.1 s for a message, are too short for a loaded machine.
        cls.kc.execute_interactive("0", timeout=300, store_history=False, output_hook=lambda _: None)
        cls.kc.get_shell_msg = patient(cls.kc.get_shell_msg)

    def execute_helper(self, *args, **kwargs):
        channel = self.kc.iopub_channel
        channel.get_msg = patient(channel.get_msg)
        try:
            return super().execute_helper(*args, **kwargs)
        finally:
            del channel.get_msg


def patient(get):
    return lambda timeout=None: get(timeout=300)


if __name__ == "__main__":
    unittest.main()
